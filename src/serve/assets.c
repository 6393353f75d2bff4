#include "serve/assets.h"

#include "base/embed.h"

EMBED(page, "index.html");
EMBED(script, "main.js");
EMBED(editor, "editor.js");
EMBED(standalone, "page.js");
EMBED(style, "main.css");

bool asset_find(const char *name, Text *contents, const char **content_type)
{
    static const struct {
        const char *name, *content_type;
        Text contents;
    } assets[] = {
        {"", "text/html; charset=utf-8", {page_start, page_end}},
        {"main.js", "text/javascript; charset=utf-8", {script_start, script_end}},
        {"editor.js", "text/javascript; charset=utf-8", {editor_start, editor_end}},
        {"page.js", "text/javascript; charset=utf-8", {standalone_start, standalone_end}},
        {"main.css", "text/css; charset=utf-8", {style_start, style_end}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        if (strcmp(assets[i].name, name) == 0) {
            *contents = assets[i].contents;
            *content_type = assets[i].content_type;
            return true;
        }
    }
    return false;
}
