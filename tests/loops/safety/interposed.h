/* What interposed.upc shares with the functions that replace its own. */
#ifndef TESTS_LOOPS_SAFETY_INTERPOSED_H
#define TESTS_LOOPS_SAFETY_INTERPOSED_H

enum { N = 40 };
enum { REVERSES, READS, WRITES_AND_WAITS, SHORTENS }; /* effects */

extern shared[N] int data[THREADS][N];
extern int bound, effect;

int replacement(int i);

#endif
