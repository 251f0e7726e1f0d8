/* Opens every program that holds device code of ours. */
#define CT_DEVICE
