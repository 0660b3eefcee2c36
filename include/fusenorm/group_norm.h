// GroupNorm, forward and backward.

#ifndef FUSENORM_GROUP_NORM_H_
#define FUSENORM_GROUP_NORM_H_

#endif  // FUSENORM_GROUP_NORM_H_
