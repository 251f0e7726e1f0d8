#pragma once
#define WRAP(index) (63 & (index))
