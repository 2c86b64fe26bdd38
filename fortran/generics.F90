! Makes the generic calls for each type, with a module for each.
!
! One procedure that takes class(*) would be shorter. But the compiler could then refuse no type,
! and gfortran 12 passes it the wrong elements of an array such as particles%mass.

#define RANKS target, contiguous, dimension(..)

module h5slab_generics_int8
#define ELEMENT integer(int8)
#define SAMPLE 0_int8
#include "generics.inc"
end module

module h5slab_generics_int16
#define ELEMENT integer(int16)
#define SAMPLE 0_int16
#include "generics.inc"
end module

module h5slab_generics_int32
#define ELEMENT integer(int32)
#define SAMPLE 0_int32
#include "generics.inc"
end module

module h5slab_generics_int64
#define ELEMENT integer(int64)
#define SAMPLE 0_int64
#include "generics.inc"
end module

module h5slab_generics_real32
#define ELEMENT real(real32)
#define SAMPLE 0.0_real32
#include "generics.inc"
end module

module h5slab_generics_real64
#define ELEMENT real(real64)
#define SAMPLE 0.0_real64
#include "generics.inc"
end module

module h5slab_generics_complex32
#define ELEMENT complex(real32)
#define SAMPLE (0.0_real32, 0.0_real32)
#include "generics.inc"
end module

module h5slab_generics_complex64
#define ELEMENT complex(real64)
#define SAMPLE (0.0_real64, 0.0_real64)
#include "generics.inc"
end module

module h5slab_generics_logical
#define ELEMENT logical
#define SAMPLE .false.
#include "generics.inc"
end module

module h5slab_generics_character
#define ELEMENT character(*)
#define SAMPLE " "
#include "generics.inc"
end module

! This type is taken only as a scalar. When gfortran 12 copies a section of an array of it for a
! call, it frees the old text twice.
#undef RANKS
#define RANKS target

module h5slab_generics_string
#define ELEMENT type(h5slab_string)
#define SAMPLE h5slab_string()
#include "generics.inc"
end module
