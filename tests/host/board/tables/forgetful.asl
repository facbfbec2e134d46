/* Firmware whose _PTS is slow and loses the PCI card in slot 7, and whose _WAK fails. */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "FORGETS", 1)
{
    OperationRegion (PLUG, SystemIO, 0xAE08, 12)
    Field (PLUG, DWordAcc, NoLock, WriteAsZeros) { EJCT, 32, , 32, BUSN, 32 }
    OperationRegion (GONE, 0x80, 0, 1)
    Field (GONE, ByteAcc, NoLock, Preserve) { NONE, 8 }

    /* The S3 performance table that the test's FPDT points to, in SeaBIOS's reserved memory. */
    OperationRegion (S3PT, SystemMemory, 0x9FF80, 52)
    Field (S3PT, ByteAcc, NoLock, Preserve)
    {
        SIGN, 32, SIZE, 32, RHDR, 32, RCNT, 32, FULL, 32, FULH, 32, MEAN, 64,
        SHDR, 32, SBEG, 64, SEND, 64
    }

    Method (\_SB._INI) { SIGN = 0x54503353 SIZE = 52 RHDR = 0x01180000 RCNT = 0 SHDR = 0x01140001 }
    Method (_PTS, 1)
    {
        If (RCNT == 0) { Sleep (1100) }
        BUSN = 0
        EJCT = 1 << 7
    }
    Method (_WAK, 1)
    {
        RCNT++
        FULL = 0
        FULH = 0x200 /* QEMU's tables make integers 32 bits wide */
        SBEG = 1000000
        SEND = 3000000
        NONE = 1
        Return (Package () { 0, 0 })
    }
}
