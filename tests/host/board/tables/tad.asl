/* A Time and Alarm device. As in many chipsets, the RTC's alarm is behind it. */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "TAD", 1)
{
    Include ("say.inc")
    Include ("rtc.inc")

    OperationRegion (PM1, SystemIO, 0x602, 2)
    Field (PM1, WordAcc, NoLock, Preserve) { , 10, RTCE, 1 }

    Device (\_SB.AWAC)
    {
        Name (_HID, "ACPI000E")
        Name (_PRW, Package () { 0x0A, 4 })
        Name (_GCP, 3)
        Name (RANG, 0)

        Method (_DSW, 3) { SAY ("_DSW", Arg0) }
        Method (_STV, 2)
        {
            SAY (Concatenate ("_STV", ToDecimalString (Arg0)), Arg1)
            If (Arg0 == 0 && Arg1 < 60)
            {
                SECA = ToBCD ((FromBCD (SECS) + Arg1) % 60)
                MINA = 0xFF
                HOUA = 0xFF
                AIE = 1
                RTCE = 1
                RANG = 3
            }
            Return (0)
        }
        Method (_GWS, 1) { Return (RANG) }
        Method (_CWS, 1) { RANG = 0 Return (0) }
    }
}
