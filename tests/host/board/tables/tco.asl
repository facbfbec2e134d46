/* Firmware that starts q35's TCO timer at boot, and whose _PTS then outlasts it. */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "TCO", 1)
{
    OperationRegion (TCO, SystemIO, 0x660, 0x20)
    Field (TCO, WordAcc, NoLock, Preserve)
    {
        RLD, 16, Offset (0x08), , 11, HALT, 1, Offset (0x12), TMR, 16
    }
    OperationRegion (GCS, SystemMemory, 0xFED1F410, 4)
    Field (GCS, DWordAcc, NoLock, Preserve) { , 5, NORB, 1 }

    /* It resets the machine when it has run out twice, in ticks of 0.6 s. */
    Method (\_SB._INI) { NORB = 0 TMR = 3 HALT = 0 RLD = 1 }
    Method (_PTS, 1) { For (Local0 = 0, Local0 < 5, Local0++) { Sleep (1000) } }
}
