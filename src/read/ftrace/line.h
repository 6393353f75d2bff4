/* The columns of one line of ftrace text, in each of the layouts that tracefs and trace-cmd write:
 *
 *   [buffer:] task-tid [(tgid)] [cpu] [flags] seconds: event: payload
 *   [buffer:] task-tid cpuflags seconds: event: payload           (latency format; tracefs: "123us+:")
 *   seconds | cpu) [task-tid |] [flags |] duration | call         (tracefs, function_graph)
 *
 * A task's name may hold any character, so parsing anchors on the CPU and the time, and the name is what
 * is left. */
#pragma once

#include "base/text.h"

/* How the event's name is had from `Line.name`. */
typedef enum { NAME_AS_IS, NAME_SYSCALL_ENTER, NAME_SYSCALL_EXIT } NameForm;

typedef struct {
    int64_t time;
    bool is_in_ticks;
    uint16_t cpu;
    int32_t tid;  /* or TID_AS_BEFORE */
    int32_t tgid; /* 0 if not given */
    Text buffer, task, flags;
    NameForm form;
    Text name, payload;
} Line;

/* Drops the "\n\" with which a line ends inside a script's string. */
static inline Text ftrace_unescape(Text line)
{
    if (G_UNLIKELY(line.end > line.start && (line.end[-1] == '\\' || line.end[-1] == ';')))
        (void)(text_drop_suffix(&line, TEXT("\\n\\")) || text_drop_suffix(&line, TEXT("\\n\";")));
    return line;
}

/* False if the line is not an event. 16 bytes must be readable after it. */
bool ftrace_parse_line(Text text, Line *line);

/* Whether ftrace text could start with this line. */
bool ftrace_is_first_line(Text text);

/* A line that is not an event. */
typedef struct {
    enum { NOTICE_UNRECOGNISED, NOTICE_IGNORED, NOTICE_CONTINUATION, NOTICE_LOST, NOTICE_CURRENT_TASK } kind;
    uint16_t cpu;
    uint64_t number; /* of events lost, 0 if not known; or the tid */
} Notice;

Notice ftrace_parse_notice(Text text);
