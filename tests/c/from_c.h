/* Checks of the C API that are written in C. Each returns null, or the condition that failed. */

#ifndef FUSENORM_TESTS_C_FROM_C_H_
#define FUSENORM_TESTS_C_FROM_C_H_

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-redundant-void-arg) */
const char* CheckKnownValuesFromC(void);
const char* CheckErrorsFromC(void);
/* NOLINTEND(modernize-redundant-void-arg) */

#ifdef __cplusplus
}
#endif

#endif /* FUSENORM_TESTS_C_FROM_C_H_ */
