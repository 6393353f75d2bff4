/* Text from a trace stays text wherever it is written. Bytes that are not UTF-8 become U+FFFD, or \xNN on a
 * terminal. */
#pragma once

#include "base/text.h"

/* No control character gets through. A newline does if `indent` is not negative, followed by that many
 * spaces. Gives the width in columns. */
size_t append_for_terminal(GString *out, Text text, int indent);

/* With its quotes, and without. */
void append_json_string(GString *out, Text text);
void append_json_characters(GString *out, Text text);

/* Quoted if need be. What a spreadsheet would take for a formula gets an apostrophe before it. */
void append_csv_field(GString *out, Text text);

/* For the content of an element or an attribute. */
void append_xml_text(GString *out, Text text);
