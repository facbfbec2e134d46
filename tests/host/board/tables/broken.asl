/* Sleep methods that use a kind of region which nothing serves. */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "BROKEN", 1)
{
    OperationRegion (OEM, 0x99, 0, 1)
    Field (OEM, ByteAcc, NoLock, Preserve) { OEMB, 8 }

    Method (_PTS, 1) { OEMB = Arg0 }
    Method (_WAK, 1) { Return (OEMB) }
}
