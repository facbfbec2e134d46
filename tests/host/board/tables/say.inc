/* SAY ("name", number) writes the line "name=decimal" to a debug port, for the test to read. */
OperationRegion (SAYR, SystemIO, 0xE9, 1)
Field (SAYR, ByteAcc, NoLock, Preserve) { SAYB, 8 }

Method (SAY, 2)
{
    ToBuffer (Concatenate (Concatenate (Arg0, "="), ToDecimalString (Arg1)), Local0)
    For (Local1 = 0, Local1 < SizeOf (Local0) - 1, Local1++) { SAYB = DerefOf (Local0 [Local1]) }
    SAYB = 0x0A
}
