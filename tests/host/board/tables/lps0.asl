/* The device through which firmware hears of low-power idle. It offers functions 3 to 6. */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "LPS0", 1)
{
    Include ("say.inc")

    Device (\_SB.PEPD)
    {
        Name (_HID, "INT33A1")
        Name (_CID, EisaId ("PNP0D80"))

        Method (_DSM, 4)
        {
            If (Arg0 != ToUUID ("c4eb40a0-6cd2-11e2-bcfd-0800200c9a66") || Arg1 != 1)
            {
                Return (Buffer () { 0 })
            }
            SAY ("_DSM", Arg2)
            Return (Buffer () { 0x79 })
        }
    }
}
