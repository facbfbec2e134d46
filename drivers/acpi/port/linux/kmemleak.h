/* The one Linux header that its copy of ACPICA includes. */
#define kmemleak_not_leak(object) ((void)(object))
