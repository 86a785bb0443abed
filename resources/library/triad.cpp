// Build it with: c++ -O3 -march=native -shared -fPIC triad.cpp -o libtriad.so

extern "C" [[gnu::visibility("default")]] void triad(long n, float s, const float* b,
                                                     const float* c, float* a) {
  for (long i = 0; i < n; ++i) a[i] = b[i] + (s * c[i]);
}
