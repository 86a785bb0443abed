#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require

// WGSL's names in GLSL.
#define f16 float16_t
#define f32 float
#define f64 double
#define i32 int
#define u32 uint
#define workgroupBarrier barrier
#define SELECT(T) T select(T no, T yes, bool condition) { return condition ? yes : no; }
SELECT(float) SELECT(vec4) SELECT(double) SELECT(dvec4)
