#pragma once
#define WRAP(index) ((index) & 63)
