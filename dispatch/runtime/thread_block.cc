#include "dispatch/runtime/thread_block.h"

#include <atomic>

#include "dispatch/runtime/platform.h"

namespace fusenorm::internal {
namespace {

// Where one thread keeps its blocks. The slots lie in one table, and not in the threads' own
// storage, so that unloading the library can free the blocks of threads that live on.
struct alignas(64) Slot {
  void Free() {
    FreeBlock(newer.exchange(nullptr));
    FreeBlock(older.exchange(nullptr));
  }

  std::atomic<void*> newer;
  std::atomic<void*> older;
  std::atomic<bool> is_claimed;
};

// They are claimed from the first on. Threads beyond these keep nothing between their calls.
Slot slots[4096];
std::atomic<int> slots_used;

// Whether the thread_pointer exists. It leads from a thread to its slot.
std::atomic<bool> has_pointer;

void ReleaseSlot(void* erased) {
  Slot& slot = *static_cast<Slot*>(erased);
  slot.Free();
  slot.is_claimed = false;
}

// Its destructor runs when the library is unloaded or the program ends. Later calls still work.
struct PointerOwner {
  PointerOwner() { has_pointer = thread_pointer::Create(ReleaseSlot); }
  ~PointerOwner() {
    if (has_pointer.exchange(false)) thread_pointer::Destroy();
    for (int i = 0; i < slots_used; ++i) slots[i].Free();
  }
};

// The calling thread's slot, or null if it cannot have one.
Slot* OwnSlot() {
  static const PointerOwner owner;
  if (!has_pointer) return nullptr;
  if (void* known = thread_pointer::Get()) return static_cast<Slot*>(known);
  for (Slot& slot : slots) {
    if (slot.is_claimed || slot.is_claimed.exchange(true)) continue;
    const int count = static_cast<int>(&slot - slots) + 1;
    for (int used = slots_used; used < count && !slots_used.compare_exchange_weak(used, count);) {
    }
    if (thread_pointer::Set(&slot)) return &slot;
    slot.is_claimed = false;
    break;
  }
  return nullptr;
}

}  // namespace

void* TakeThreadBlock() {
  Slot* slot = OwnSlot();
  return slot == nullptr ? nullptr : slot->newer.exchange(slot->older.exchange(nullptr));
}

void KeepThreadBlock(void* block) {
  Slot* slot = OwnSlot();
  FreeBlock(slot == nullptr ? block : slot->older.exchange(slot->newer.exchange(block)));
}

}  // namespace fusenorm::internal
