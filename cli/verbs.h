/* Each verb is one file, one row of the table in main.c, and one entry of schemas/commands.yaml. It
 * gets the command line from its own name on, and returns the exit status. */
#pragma once

int verb_run(int argc, char **argv);
int verb_dump(int argc, char **argv);
int verb_report(int argc, char **argv);
int verb_diff(int argc, char **argv);
int verb_check(int argc, char **argv);
int verb_doctor(int argc, char **argv);
int verb_status(int argc, char **argv);
int verb_top(int argc, char **argv);
int verb_start(int argc, char **argv);
int verb_stop(int argc, char **argv);
int verb_snapshot(int argc, char **argv);
int verb_get(int argc, char **argv);
