/* pmr.hpp - an arena as a std::pmr::memory_resource, for the standard containers. Needs C++17. */
#ifndef HH_PMR_HPP
#define HH_PMR_HPP

#include <memory_resource>

#include "arena.h"

namespace hh {

/* Like std::pmr::monotonic_buffer_resource, it frees nothing until it is released or destroyed, and
 * is for one thread at a time. Failure is std::bad_alloc, as the standard demands of a resource. */
class arena_resource final : public std::pmr::memory_resource {
  public:
    explicit arena_resource(hh_tag tag = HH_TAG_OTHER) : arena_(checked(hh_arena_create(tag))) {
    }

    ~arena_resource() override {
        hh_arena_destroy(arena_);
    }

    arena_resource(const arena_resource &) = delete;
    arena_resource &operator=(const arena_resource &) = delete;

    /* For marks, and for C code that shares the arena. The resource still owns it. */
    hh_arena *arena() const noexcept {
        return arena_;
    }

    /* Every container that uses the resource must be gone by now. */
    void release() noexcept {
        hh_arena_reset(arena_);
    }

  private:
    /* The null resource throws for us, so this header also compiles with -fno-exceptions. */
    template <typename T> static T *checked(T *memory) {
        return memory ? memory : static_cast<T *>(std::pmr::null_memory_resource()->allocate(1));
    }

    void *do_allocate(std::size_t size, std::size_t alignment) override {
        return checked(hh_arena_alloc_aligned(arena_, size ? size : 1, alignment));
    }

    void do_deallocate(void *, std::size_t, std::size_t) override {
    }

    bool do_is_equal(const std::pmr::memory_resource &other) const noexcept override {
        return this == &other;
    }

    hh_arena *arena_;
};

} // namespace hh

#endif
