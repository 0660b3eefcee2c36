// Each thread can keep two blocks from AllocateBlock, which are freed when the thread ends or the
// library is unloaded. It needs two while it resizes the pixels that it has decoded from a file.

#ifndef FUSENORM_DISPATCH_RUNTIME_THREAD_BLOCK_H_
#define FUSENORM_DISPATCH_RUNTIME_THREAD_BLOCK_H_

namespace fusenorm::internal {

// Gives back the block that the calling thread kept last, or null.
void* TakeThreadBlock();
// If the thread had two, this frees the older one.
void KeepThreadBlock(void* block);

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_THREAD_BLOCK_H_
