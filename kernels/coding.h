/* How recorded values are coded: what the device's coder and pack kernel write, and the replay
 * reads. This file is both C and OpenCL C; docs/events.md describes the record that results. */
#ifndef CT_CODING_H
#define CT_CODING_H

/* A packed column starts with a word of these flags and its width, then its base. Its fields are
 * dealt to the words of a row in turn, and fill each word from its lowest bit. */
#define CT_COLUMN_WIDTH_MASK 0x3fu
#define CT_COLUMN_DELTA 0x40u /* the value before the first follows; fields are differences */
#define CT_COLUMN_SPARSE                                                                           \
    0x80u /* fields of one bit follow; then others for the values that are not 0 */
#define ct_field_words(rows, width) (((rows) * (width) + 31) / 32 * CT_ROW)

/* A stream holds an integer as its difference from an earlier one, zigzagged: the bit length in
 * CT_LENGTH_BITS, then the bits below the leading 1. CT_LENGTH_FULL is followed by all 32. */
#define CT_LENGTH_BITS 5u
#define CT_LENGTH_FULL 31u
#define CT_HISTORY 4 /* earlier values kept; probes share them so that registers stay few */

#define CT_COUNT_LOST 0xffffffffu /* a trip count of this or more; the replay stops there */

/* Marks the recorded address of a generic pointer as local. */
#define CT_LOCAL_TAG ((ct_u64)1 << 62)

/* A checksum is a sum, so the order in which an expression's parts run does not matter. */
#define ct_scramble(value, salt) (((ct_u32)(value) + 0x9e3779b1u * (ct_u32)(salt)) * 0x85ebca6bu)
#define ct_checksum_term(scrambled) ((scrambled) ^ (scrambled) >> 15)
#define ct_lane_weight(lane) (2u * (ct_u32)(lane) + 1u)

#endif
