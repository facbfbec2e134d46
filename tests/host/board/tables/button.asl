/* A power button in the namespace. It signals at every wake, and is pressed before the third sleep. */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "BUTTON", 1)
{
    Name (SLPS, 0)
    Device (\_SB.PWRB) { Name (_HID, EisaId ("PNP0C0C")) }

    Method (_PTS, 1) { SLPS++ If (SLPS == 3) { Notify (\_SB.PWRB, 0x80) } }
    Method (_WAK, 1) { Notify (\_SB.PWRB, 0x80) Return (Package () { 0, 0 }) }
}
