/* The HPET is not used. In legacy routing, though, it takes the RTC's interrupt line away. */
#pragma once

/* Turns legacy routing off, if there is an HPET and firmware has left it on. */
void hpet_release_rtc(void);
