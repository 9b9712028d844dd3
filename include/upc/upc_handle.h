/* Completing non-blocking operations. <upc_nb.h> and <upc_atomic.h> include this. */
#ifndef UPC_HANDLE_H
#define UPC_HANDLE_H

/* Only the thread that started the operation may use its handle, and only until a sync of it
 * succeeds. Any other handle but UPC_COMPLETE_HANDLE ends the job. */
typedef unsigned long upc_handle_t;
#define UPC_COMPLETE_HANDLE ((upc_handle_t)0)

void upc_sync(upc_handle_t __handle);

/* Says whether the operation is complete, without waiting. */
int upc_sync_attempt(upc_handle_t __handle);

/* The same for all the upc_..._nbi operations, of any pthread of this UPC thread. */
void upc_synci(void);
int upc_synci_attempt(void);

#endif
