// Each thread can keep one block from AllocateBlock, which is freed when the thread ends or the
// library is unloaded.

#ifndef FUSENORM_DISPATCH_RUNTIME_THREAD_BLOCK_H_
#define FUSENORM_DISPATCH_RUNTIME_THREAD_BLOCK_H_

namespace fusenorm::internal {

// Gives the calling thread's block back, or null.
void* TakeThreadBlock();
// Frees the block that the thread had.
void KeepThreadBlock(void* block);

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_THREAD_BLOCK_H_
