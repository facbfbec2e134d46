OperationRegion (RTCR, SystemCMOS, 0, 0x80)
Field (RTCR, ByteAcc, NoLock, Preserve)
{
    SECS, 8, SECA, 8, MINS, 8, MINA, 8, HOUR, 8, HOUA, 8,
    Offset (0x07), DAY, 8, MNTH, 8, YEAR, 8,
    Offset (0x0B), , 1, H24, 1, BIN, 1, , 2, AIE, 1, , 1, HALT, 1,
    Offset (0x32), CENT, 8, Offset (0x70), SPAR, 16
}
