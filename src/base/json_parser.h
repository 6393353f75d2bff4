/* simdjson, for C. Every text given here must be followed by SOURCE_PADDING readable bytes. */
#pragma once

#include "base/text_type.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread uses it, for one text at a time. */
typedef struct JsonParser JsonParser;
JsonParser *json_parser_new(void);
void json_parser_free(JsonParser *parser);

/* As they stand in the text: the key without its quotes, and the whole of the value. */
typedef struct {
    Text key, value;
} JsonMember;

/* Gives the members of an object, or of each object in an array. False if the text is not sound, which may
 * show only after some calls. Numbers and words are not checked. */
typedef void (*JsonObjectVisitor)(void *context, const JsonMember *members, size_t count);
bool json_visit_objects(JsonParser *parser, Text text, JsonObjectVisitor visit, void *context);

/* Gives every string, number and word inside an object or array, with a path like "a.b[2]" after `prefix`.
 * Escapes are undone. What lies very deep is given whole, as if it were a string. */
typedef void (*JsonLeafVisitor)(void *context, Text path, Text value, bool is_string);
bool json_visit_leaves(JsonParser *parser, Text text, const char *prefix, JsonLeafVisitor visit,
                       void *context);

/* What a value says: a string without its quotes and escapes, and anything else as it is. It lasts until the
 * parser is next used. */
Text json_text(JsonParser *parser, Text value);

#ifdef __cplusplus
}
#endif
