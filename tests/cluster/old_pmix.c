/* All that Upland may ask of a PMIx that is too old. */
const char *PMIx_Get_version(void);

const char *PMIx_Get_version(void)
{
    return "3.1.5";
}
