// The whole public API.

#ifndef FUSENORM_INCLUDE_FUSENORM_FUSENORM_H_
#define FUSENORM_INCLUDE_FUSENORM_FUSENORM_H_

#include "fusenorm/effect_steps.h"
#include "fusenorm/effects.h"
#include "fusenorm/executor.h"
#include "fusenorm/group_norm.h"
#include "fusenorm/image.h"
#include "fusenorm/normalizer.h"
#include "fusenorm/output.h"
#include "fusenorm/pipeline.h"
#include "fusenorm/source.h"
#include "fusenorm/status.h"
#include "fusenorm/steps.h"
#include "fusenorm/targets.h"
#include "fusenorm/types.h"
#include "fusenorm/version.h"

#endif  // FUSENORM_INCLUDE_FUSENORM_FUSENORM_H_
