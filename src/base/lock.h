#pragma once

#include <glib.h>

/* Holds a GMutex to the end of the block. */
#define HOLD_LOCK(mutex) [[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(mutex)
