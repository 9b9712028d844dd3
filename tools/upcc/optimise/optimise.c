#include "optimise/optimise.h"

additions optimise(void)
{
    return (additions){0};
}
