// Stands in for jpeg.cc in a build without fusenorm-jpeg, so that every build has the functions
// that c.h declares.

#include <algorithm>

#include "dispatch/c/calls.h"

namespace {

fusenorm_status Refuse(fusenorm_error* error) {
  return fusenorm::internal::c::Report(error, [] {
    return fusenorm::Status(fusenorm::StatusCode::kUnsupported,
                            "this build reads no JPEG files; build fusenorm with -Djpeg=enabled");
  });
}

}  // namespace

fusenorm_status fusenorm_jpeg_options_init(fusenorm_jpeg_options* /*options*/,
                                           size_t /*struct_size*/, fusenorm_error* error) {
  return Refuse(error);
}

fusenorm_status fusenorm_jpeg_describe(const fusenorm_const_buffer* /*file*/,
                                       const fusenorm_jpeg_options* /*options*/,
                                       fusenorm_image* /*image*/, fusenorm_error* error) {
  return Refuse(error);
}

fusenorm_status fusenorm_jpeg_run(const fusenorm_pipeline* /*pipeline*/,
                                  const fusenorm_const_buffer* /*file*/,
                                  const fusenorm_jpeg_options* /*options*/,
                                  const fusenorm_key* /*key*/, const fusenorm_output* /*output*/,
                                  fusenorm_pool* /*pool*/, fusenorm_error* error) {
  return Refuse(error);
}

fusenorm_status fusenorm_jpeg_run_batch(const fusenorm_pipeline* /*pipeline*/,
                                        const fusenorm_const_buffer* /*files*/,
                                        const fusenorm_jpeg_options* /*options*/,
                                        const fusenorm_key* /*keys*/, size_t count,
                                        const fusenorm_buffer* /*output*/, fusenorm_pool* /*pool*/,
                                        fusenorm_status* statuses, fusenorm_error* error) {
  if (statuses != nullptr) std::fill_n(statuses, count, FUSENORM_UNSUPPORTED);
  return Refuse(error);
}
