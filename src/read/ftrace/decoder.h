#pragma once

#include "model/event_reader.h"

/* An event's location is the start of its line. */
extern const EventDecoder ftrace_text_decoder;

/* A decoder for any text whose `load` gives an event's payload as ftrace prints it. */
#define TEXT_DECODER(load)                                                                                   \
    {NULL, NULL, text_decoder_open, text_decoder_close, load, text_decoder_describe, text_decoder_list_fields}

void *text_decoder_open(void *shared, GError **error);
void text_decoder_close(void *state);
void text_decoder_describe(void *state, const RawEvent *event, GString *text);
void text_decoder_list_fields(void *state, const RawEvent *event, Fields *fields);
