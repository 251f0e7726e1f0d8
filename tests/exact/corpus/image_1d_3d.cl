// Images of one and three dimensions, read without a sampler too.
//! needs images
//! image volume uint 4,4,4 random 0 63
//! image palette float 64 random 0 1
//! image line float 64
//! launch shade global=4,4,4 local=2,2,2 line volume palette sampler:nearest
float4 colour(read_only image1d_t palette, int index)
{
    return read_imagef(palette, index);
}

__kernel void shade(write_only image1d_t line, read_only image3d_t volume,
                    read_only image1d_t palette, sampler_t sampler)
{
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    uint4 voxel = read_imageui(volume, sampler, at);
    write_imagef(line, at.x + 4 * at.y + 16 * at.z, colour(palette, voxel.y));
}
