/* Lets SQLite write a new database into a file that is open, and has no name. */
#pragma once

/* The URI under which it can be attached. To be freed. */
char *output_database_uri(int fd);
