#include "dispatch/runtime/cpu.h"

#include <string_view>

// cpu_features' wrap and CMake package put its own folder on the include path.
#if defined(__x86_64__)
#include <cpuid.h>
#if __has_include(<cpuinfo_x86.h>)
#include <cpuinfo_x86.h>
#else
#include <cpu_features/cpuinfo_x86.h>
#endif
#endif

namespace fusenorm::internal {
namespace {

#if defined(__x86_64__)
// It is asked once, since each CPUID instruction is slow in a virtual machine.
const cpu_features::X86Info& X86Info() {
  static const cpu_features::X86Info info = cpu_features::GetX86Info();
  return info;
}
#endif

CpuFamily DetectFamily() {
#if defined(__x86_64__)
  const cpu_features::X86Info& info = X86Info();
  const std::string_view vendor = info.vendor;
  if (vendor == "AuthenticAMD") return CpuFamily::kAmd;
  if (vendor == "GenuineIntel" && info.family == 6 && info.model == 85) return CpuFamily::kSkylakeX;
#endif
  return CpuFamily::kOther;
}

}  // namespace

CpuFeatures DetectCpuFeatures() {
  CpuFeatures found = 0;
  [[maybe_unused]] const auto add = [&found](CpuFeatures feature, bool present) {
    if (present) found |= feature;
  };
#if defined(__x86_64__)
  const cpu_features::X86Features& x86 = X86Info().features;
  // Without XSAVE, cpu_features takes the SSE flags from /proc/cpuinfo, which under an emulator
  // describes the host. CPUID confirms them.
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid(1, &eax, &ebx, &ecx, &edx);
  add(cpu::kSsse3, x86.ssse3 && (ecx & bit_SSSE3));
  add(cpu::kSse41, x86.sse4_1 && (ecx & bit_SSE4_1));
  add(cpu::kSse42, x86.sse4_2 && (ecx & bit_SSE4_2));
  add(cpu::kPopcnt, x86.popcnt);
  add(cpu::kAvx, x86.avx);
  add(cpu::kAvx2, x86.avx2);
  add(cpu::kFma, x86.fma3);
  add(cpu::kF16c, x86.f16c);
  add(cpu::kBmi1, x86.bmi1);
  add(cpu::kBmi2, x86.bmi2);
  add(cpu::kAvx512F, x86.avx512f);
  add(cpu::kAvx512Vl, x86.avx512vl);
  add(cpu::kAvx512Dq, x86.avx512dq);
  add(cpu::kAvx512Bw, x86.avx512bw);
  add(cpu::kAvx512Cd, x86.avx512cd);
  // Older versions of cpu_features do not know GFNI.
  const bool gfni = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_GFNI) != 0;
  add(cpu::kAvx512Icl, x86.avx512vnni && x86.avx512vbmi && x86.avx512vbmi2 && x86.avx512bitalg &&
                           x86.avx512vpopcntdq && x86.vaes && x86.vpclmulqdq && gfni);
#elif defined(__aarch64__)
  // Every such CPU has it. Asking would do harm: cpu_features prints a line on some Arm cores.
  add(cpu::kNeon, true);
#endif
  return found;
}

std::atomic<CpuFamily>& TunedFamily() {
  static std::atomic<CpuFamily> family = DetectFamily();
  return family;
}

}  // namespace fusenorm::internal
