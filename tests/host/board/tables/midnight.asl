/*
 * Before each sleep: another of the RTC's four formats, and two seconds to midnight. With 12 hours
 * it is 1 o'clock instead: QEMU takes the alarm's PM bit from the time, so it would never ring.
 */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "MIDNIGHT", 1)
{
    Include ("say.inc")
    Include ("rtc.inc")

    /* Binary, 24 hours, then the hour, minute and second as that format has them. */
    Name (TIME, Package ()
    {
        Package () { 0, 1, 0x23, 0x59, 0x58 },
        Package () { 1, 1, 23, 59, 58 },
        Package () { 0, 0, 0x12, 0x59, 0x58 },
        Package () { 1, 0, 0x80 | 12, 59, 58 },
    })
    Name (NEXT, 0)

    Method (_PTS, 1)
    {
        Local0 = DerefOf (TIME [NEXT % SizeOf (TIME)])
        NEXT++
        HALT = 1
        BIN = DerefOf (Local0 [0])
        H24 = DerefOf (Local0 [1])
        HOUR = DerefOf (Local0 [2])
        MINS = DerefOf (Local0 [3])
        SECS = DerefOf (Local0 [4])
        DAY = MNTH = YEAR = 1
        If (BIN) { CENT = 20 } Else { CENT = 0x20 }
        HALT = 0
    }

    Method (_WAK, 1)
    {
        SAY ("hour", HOUR)
        SAY ("armed", AIE)
        Return (Package () { 0, 0 })
    }
}
