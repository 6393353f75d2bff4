#include "serve/assets.h"

static const unsigned char page[] = {
#embed "index.html"
};
static const unsigned char script[] = {
#embed "main.js"
};
static const unsigned char editor[] = {
#embed "editor.js"
};
static const unsigned char standalone[] = {
#embed "page.js"
};
static const unsigned char style[] = {
#embed "main.css"
};

bool asset_find(const char *name, Text *contents, const char **content_type)
{
    const struct {
        const char *name, *content_type;
        Text contents;
    } assets[] = {
        {"", "text/html; charset=utf-8", text_sized(page, sizeof page)},
        {"main.js", "text/javascript; charset=utf-8", text_sized(script, sizeof script)},
        {"editor.js", "text/javascript; charset=utf-8", text_sized(editor, sizeof editor)},
        {"page.js", "text/javascript; charset=utf-8", text_sized(standalone, sizeof standalone)},
        {"main.css", "text/css; charset=utf-8", text_sized(style, sizeof style)},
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
