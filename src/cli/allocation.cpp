// The program's operator new. A fifth of a short run went on page faults without it.
#include <cstdint>
#include <cstdlib>
#include <new>

#include <malloc.h>
#include <sys/mman.h>

namespace {

constexpr std::uintptr_t kHugePage = std::uintptr_t{1} << 21;

// Blocks of cells are freed and allocated again all the time, so their memory is kept at hand.
[[gnu::constructor]] void keep_freed_blocks() {
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

// Most Linux systems give huge pages only where they are asked for.
void* with_huge_pages(void* memory, std::size_t bytes) {
  if (memory == nullptr) throw std::bad_alloc();
  const std::uintptr_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % kHugePage;
  if (bytes >= skipped + kHugePage) {
    madvise(static_cast<char*>(memory) + skipped, (bytes - skipped) / kHugePage * kHugePage,
            MADV_HUGEPAGE);
  }
  return memory;
}

}  // namespace

// A sanitizer brings its own, and needs them.
#ifndef __SANITIZE_ADDRESS__
// NOLINTBEGIN(misc-new-delete-overloads): the library's delete calls free.
void* operator new(std::size_t bytes) { return with_huge_pages(std::malloc(bytes), bytes); }

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return with_huge_pages(memalign(static_cast<std::size_t>(alignment), bytes), bytes);
}
// NOLINTEND(misc-new-delete-overloads)
#endif
