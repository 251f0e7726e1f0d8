__kernel void attract(__global float4 *bodies, __global const float4 *attractors, int count)
{
    float4 body = bodies[get_global_id(0)];
    float3 pull = 0;
    for (int k = 0; k < count; k++) {
        float4 other = attractors[k];
        float3 apart = other.xyz - body.xyz;
        float inverse = rsqrt(dot(apart, apart) + 0.01f);
        pull += apart * (other.w * inverse * inverse * inverse);
    }
    bodies[get_global_id(0)] = body + (float4)(pull * 1e-5f, 0);
}
