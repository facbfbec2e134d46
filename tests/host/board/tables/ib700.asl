/* Firmware that starts QEMU's ib700 watchdog, with 8 s to go, at boot and at each wake. */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "IB700", 1)
{
    OperationRegion (DOG, SystemIO, 0x443, 1)
    Field (DOG, ByteAcc, NoLock, Preserve) { STRT, 8 }

    Method (\_SB._INI) { STRT = 11 }
    Method (_WAK, 1) { STRT = 11 Return (Package () { 0, 0 }) }
}
