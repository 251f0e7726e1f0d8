// Reads with integer and float coordinates, each kind of sampler, and a size query.
//! needs images
//! image in float 16,8 random 0 1
//! image warp int 16,8 random 0 7
//! image out float 16,8
//! launch resample global=16,8 local=4,4 out in warp sampler:nearest
__constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE |
                            CLK_FILTER_NEAREST;

#define texel(image, at) read_imagef(image, edge, at)

__kernel void resample(__write_only image2d_t out, __read_only image2d_t in,
                       __read_only image2d_t warp, sampler_t sampler)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    int4 moved = read_imagei(warp, sampler, at);
    float4 sum = texel(in, at + (int2)(-1, 1)) + texel(in, moved.xy);
    sum += read_imagef(in, sampler, convert_float2(at) * 0.5f + 0.25f);
    if (at.x < get_image_width(out) - 1 && sum.x > 1)
        sum += texel(in, get_image_dim(in) - at - 1);
    write_imagef(out, at, sum);
}
