#include "grid.h"

#include <stdbool.h>

static int generation;

static int input(int row, int column)
{
    return work_input(generation, row * COLUMNS + column);
}

void grid_fill(const grid_part *part)
{
    generation++;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            part->from[i][j] = input(part->rank * ROWS + i, j);
}

void grid_sweep(const grid_part *part)
{
    int first = part->above ? 0 : 1, end = part->below ? ROWS : ROWS - 1;
    for (int i = first; i < end; i++) {
        const double *up = i > 0 ? part->from[i - 1] : part->above, *row = part->from[i],
                     *down = i < ROWS - 1 ? part->from[i + 1] : part->below;
        double *to = part->to[i];
        for (int j = 1; j < COLUMNS - 1; j++)
            to[j] = 0.5 * row[j] + 0.125 * (up[j] + down[j] + row[j - 1] + row[j + 1]);
    }
}

static double output(int i, int j)
{
    bool is_edge = i == 0 || i == PAIR * ROWS - 1 || j == 0 || j == COLUMNS - 1;
    if (is_edge)
        return 0;
    int around = input(i - 1, j) + input(i + 1, j) + input(i, j - 1) + input(i, j + 1);
    return (4 * input(i, j) + around) / 8.0;
}

void grid_check(const grid_part *part)
{
    for (int i = 0; i < ROWS; i++) {
        int row = part->rank * ROWS + i;
        for (int j = 0; j < COLUMNS; j++) {
            work_expect((size_t)row * COLUMNS + (size_t)j, part->to[i][j], output(row, j));
            part->to[i][j] = 0;
        }
    }
    grid_fill(part);
}
