/* The sixteen calls that read and write: two directions, four kinds of buffer, now or later. */
#include "upc/face.h"
#include "upc/io/request.h"
#include "upc/io/run.h"

EXPORTED upc_off_t upc_all_fread_local(upl_ptr fd, void *buffer, size_t size, size_t nmemb,
                                       upc_flag_t flags)
{
    IO_FACE(__func__);
    return io_run(io_plan_local((io_request){fd, IO_READ, flags}, buffer, size, nmemb));
}

EXPORTED upc_off_t upc_all_fwrite_local(upl_ptr fd, void *buffer, size_t size, size_t nmemb,
                                        upc_flag_t flags)
{
    IO_FACE(__func__);
    return io_run(io_plan_local((io_request){fd, IO_WRITE, flags}, buffer, size, nmemb));
}

EXPORTED upc_off_t upc_all_fread_shared(upl_ptr fd, upl_ptr buffer, size_t blocksize, size_t size,
                                        size_t nmemb, upc_flag_t flags)
{
    IO_FACE(__func__);
    return io_run(io_plan_shared((io_request){fd, IO_READ, flags}, buffer, blocksize, size, nmemb));
}

EXPORTED upc_off_t upc_all_fwrite_shared(upl_ptr fd, upl_ptr buffer, size_t blocksize, size_t size,
                                         size_t nmemb, upc_flag_t flags)
{
    IO_FACE(__func__);
    return io_run(
        io_plan_shared((io_request){fd, IO_WRITE, flags}, buffer, blocksize, size, nmemb));
}

EXPORTED upc_off_t upc_all_fread_list_local(upl_ptr fd, size_t memvec_entries,
                                            const upc_local_memvec_t *memvec,
                                            size_t filevec_entries, const upc_filevec_t *filevec,
                                            upc_flag_t flags)
{
    IO_FACE(__func__);
    return io_run(io_plan_list_local((io_request){fd, IO_READ, flags}, memvec_entries, memvec,
                                     filevec_entries, filevec));
}

EXPORTED upc_off_t upc_all_fwrite_list_local(upl_ptr fd, size_t memvec_entries,
                                             const upc_local_memvec_t *memvec,
                                             size_t filevec_entries, const upc_filevec_t *filevec,
                                             upc_flag_t flags)
{
    IO_FACE(__func__);
    return io_run(io_plan_list_local((io_request){fd, IO_WRITE, flags}, memvec_entries, memvec,
                                     filevec_entries, filevec));
}

EXPORTED upc_off_t upc_all_fread_list_shared(upl_ptr fd, size_t memvec_entries,
                                             const global_memvec *memvec, size_t filevec_entries,
                                             const upc_filevec_t *filevec, upc_flag_t flags)
{
    IO_FACE(__func__);
    return io_run(io_plan_list_shared((io_request){fd, IO_READ, flags}, memvec_entries, memvec,
                                      filevec_entries, filevec));
}

EXPORTED upc_off_t upc_all_fwrite_list_shared(upl_ptr fd, size_t memvec_entries,
                                              const global_memvec *memvec, size_t filevec_entries,
                                              const upc_filevec_t *filevec, upc_flag_t flags)
{
    IO_FACE(__func__);
    return io_run(io_plan_list_shared((io_request){fd, IO_WRITE, flags}, memvec_entries, memvec,
                                      filevec_entries, filevec));
}

EXPORTED void upc_all_fread_local_async(upl_ptr fd, void *buffer, size_t size, size_t nmemb,
                                        upc_flag_t flags)
{
    IO_FACE(__func__);
    io_run_in_background(io_plan_local((io_request){fd, IO_READ, flags}, buffer, size, nmemb));
}

EXPORTED void upc_all_fwrite_local_async(upl_ptr fd, void *buffer, size_t size, size_t nmemb,
                                         upc_flag_t flags)
{
    IO_FACE(__func__);
    io_run_in_background(io_plan_local((io_request){fd, IO_WRITE, flags}, buffer, size, nmemb));
}

EXPORTED void upc_all_fread_shared_async(upl_ptr fd, upl_ptr buffer, size_t blocksize, size_t size,
                                         size_t nmemb, upc_flag_t flags)
{
    IO_FACE(__func__);
    io_run_in_background(
        io_plan_shared((io_request){fd, IO_READ, flags}, buffer, blocksize, size, nmemb));
}

EXPORTED void upc_all_fwrite_shared_async(upl_ptr fd, upl_ptr buffer, size_t blocksize, size_t size,
                                          size_t nmemb, upc_flag_t flags)
{
    IO_FACE(__func__);
    io_run_in_background(
        io_plan_shared((io_request){fd, IO_WRITE, flags}, buffer, blocksize, size, nmemb));
}

EXPORTED void upc_all_fread_list_local_async(upl_ptr fd, size_t memvec_entries,
                                             const upc_local_memvec_t *memvec,
                                             size_t filevec_entries, const upc_filevec_t *filevec,
                                             upc_flag_t flags)
{
    IO_FACE(__func__);
    io_run_in_background(io_plan_list_local((io_request){fd, IO_READ, flags}, memvec_entries,
                                            memvec, filevec_entries, filevec));
}

EXPORTED void upc_all_fwrite_list_local_async(upl_ptr fd, size_t memvec_entries,
                                              const upc_local_memvec_t *memvec,
                                              size_t filevec_entries, const upc_filevec_t *filevec,
                                              upc_flag_t flags)
{
    IO_FACE(__func__);
    io_run_in_background(io_plan_list_local((io_request){fd, IO_WRITE, flags}, memvec_entries,
                                            memvec, filevec_entries, filevec));
}

EXPORTED void upc_all_fread_list_shared_async(upl_ptr fd, size_t memvec_entries,
                                              const global_memvec *memvec, size_t filevec_entries,
                                              const upc_filevec_t *filevec, upc_flag_t flags)
{
    IO_FACE(__func__);
    io_run_in_background(io_plan_list_shared((io_request){fd, IO_READ, flags}, memvec_entries,
                                             memvec, filevec_entries, filevec));
}

EXPORTED void upc_all_fwrite_list_shared_async(upl_ptr fd, size_t memvec_entries,
                                               const global_memvec *memvec, size_t filevec_entries,
                                               const upc_filevec_t *filevec, upc_flag_t flags)
{
    IO_FACE(__func__);
    io_run_in_background(io_plan_list_shared((io_request){fd, IO_WRITE, flags}, memvec_entries,
                                             memvec, filevec_entries, filevec));
}
