/* Opens every program that holds device code of ours. */
#define CT_DEVICE

#ifdef CT_NO_INLINE
#define CT_INLINE
#else
#define CT_INLINE __attribute__((always_inline))
#endif

#if __OPENCL_C_VERSION__ >= 120
#define CT_FUNCTION static inline CT_INLINE
#else
#define CT_FUNCTION /* OpenCL C 1.1 has no static */
#endif

/* The size of a stream's next chunk, given the words that it has so far. */
#define ct_chunk_words(words) clamp((uint)(words), CT_CHUNK_MIN_WORDS, CT_CHUNK_MAX_WORDS)
