/* Firmware that leaves VT-d's translation on, with no table that allows any DMA. */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "VTD", 1)
{
    OperationRegion (UNIT, SystemMemory, 0xFED90000, 0x20)
    Field (UNIT, DWordAcc, NoLock, Preserve) { Offset (0x18), GCMD, 32 }

    Method (\_SB._INI) { GCMD = 0x80000000 }
    Method (_WAK, 1) { GCMD = 0x80000000 Return (Package () { 0, 0 }) }
}
