// Loads and unloads a plugin more often than a process has pthread keys, and checks that it leaves
// neither keys nor memory behind.

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include <climits>
#include <cstdio>
#include <future>
#include <thread>

namespace {

int Fail(const char* message) {
  std::puts(message);
  return 1;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  size_t warm_bytes = 0;
  for (int round = 0; round < PTHREAD_KEYS_MAX + 10; ++round) {
    void* plugin = dlopen(argv[1], RTLD_NOW);
    if (plugin == nullptr) return Fail(dlerror());
    const auto resize = reinterpret_cast<bool (*)()>(dlsym(plugin, "Resize"));

    // This thread has scratch memory when the plugin goes, and ends only afterwards.
    std::promise<bool> resized, unloaded;
    std::thread other([&] {
      resized.set_value(resize());
      unloaded.get_future().wait();
    });
    const bool right = resized.get_future().get() && resize();
    dlclose(plugin);
    unloaded.set_value(true);
    other.join();

    if (!right) return Fail("the plugin gave a wrong result");
    if (dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != nullptr) return Fail("the plugin stays loaded");
    if (round == 10) warm_bytes = mallinfo2().uordblks;
  }
  pthread_key_t key{};
  if (pthread_key_create(&key, nullptr) != 0) return Fail("no pthread key is left");
  return mallinfo2().uordblks < warm_bytes + 1000000 ? 0 : Fail("memory has leaked");
}
