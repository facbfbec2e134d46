/* An RTC that cannot wake the machine. */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "HALTED", 1)
{
    OperationRegion (RTCA, SystemCMOS, 0x0A, 1)
    Field (RTCA, ByteAcc, NoLock, Preserve) { , 4, DIVR, 3 }

    Method (_PTS, 1) { DIVR = 7 }
}
