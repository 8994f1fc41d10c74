/* The work of a program of unusual acts. Each driver has one definition of it. */
#pragma once

void work_prepare(void);
/* One run of a graph, or one command. It starts no thread. One thread at a time calls it. */
void work_once(void);
