/* Sleep methods that use what those of real laptops use. For QEMU's pc machine. */
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "LAPTOP", 1)
{
    External (\_SB.PCI0, DeviceObj)
    Include ("say.inc")
    Include ("rtc.inc")

    Name (OSYS, 0)
    Mutex (MUTX, 0)

    OperationRegion (HPET, SystemMemory, 0xFED00000, 0x400)
    Field (HPET, DWordAcc, NoLock, Preserve) { , 16, HVEN, 16, Offset (0x10), , 1, HLEG, 1 }

    /* Firmware's view of the global lock. */
    DataTableRegion (FADT, "FACP", "", "")
    Field (FADT, AnyAcc, NoLock, Preserve) { Offset (36), FCTL, 32 }
    Method (OWND, 0, Serialized)
    {
        OperationRegion (FACS, SystemMemory, FCTL, 64)
        Field (FACS, DWordAcc, NoLock, Preserve) { Offset (16), , 1, OWNS, 1 }
        Return (OWNS)
    }

    Scope (\_SB.PCI0)
    {
        Device (PMC)
        {
            Name (_ADR, 0x00010003)
            OperationRegion (CFG, PCI_Config, 0, 0x200)
            Field (CFG, AnyAcc, NoLock, Preserve) { VEND, 16, Offset (0x100), EXTD, 32 }

            Method (_INI)
            {
                If (_OSI ("Windows 2015")) { OSYS = 2015 }
                If (_OSI ("Windows 2022")) { OSYS = 2022 }
                If (_OSI ("Linux") || _OSI ("Darwin") || _OS != "Microsoft Windows NT") { OSYS = 1 }
                HLEG = 1
            }
        }

        /* The stick's controller, which firmware leaves running. */
        Device (XHC)
        {
            Name (_ADR, 0x00030000)
            OperationRegion (CFG, PCI_Config, 4, 2)
            Field (CFG, WordAcc, NoLock, Preserve) { , 2, BUSM, 1 }
        }

        /* As on most desktops. */
        Device (NOEC)
        {
            Name (_HID, EisaId ("PNP0C09"))
            Name (_STA, 0)
            Name (_CRS, ResourceTemplate () { FixedIO (0x68, 1) FixedIO (0x6C, 1) })
        }

        Device (EC)
        {
            Name (_HID, EisaId ("PNP0C09"))
            Name (_GLK, 1)
            Name (_CRS, ResourceTemplate ()
            {
                IO (Decode16, 0x62, 0x62, 1, 1)
                IO (Decode16, 0x66, 0x66, 1, 1)
            })
            OperationRegion (ERAM, EmbeddedControl, 0, 0x100)
            Field (ERAM, ByteAcc, Lock, Preserve)
            {
                Offset (0x10), CNST, 32, Offset (0x20), , 3, SLPS, 13, Offset (0x30), EVTS, 8
            }
            Method (_REG, 2) { If (Arg0 == 3) { SAY ("_REG", Arg1) SAY ("osys", OSYS) } }
        }
    }

    /* In all, more than the heap holds. */
    Method (CHRN)
    {
        For (Local0 = 0, Local0 < 20, Local0++) { Local1 = Buffer (0x100000) {} }
        Return (SizeOf (Local1))
    }

    Method (_PIC, 1) { SAY ("_PIC", Arg0) }
    Method (_TTS, 1) { SAY ("_TTS", Arg0) }

    Method (_PTS, 1)
    {
        SAY ("_PTS", Arg0)
        Acquire (MUTX, 0xFFFF)
        SAY ("ec", \_SB.PCI0.EC.CNST)
        \_SB.PCI0.EC.SLPS = 1000 + Arg0
        SPAR = 2000 + Arg0
        Release (MUTX)

        SAY ("pci", \_SB.PCI0.PMC.VEND)
        SAY ("pci-unreachable", \_SB.PCI0.PMC.EXTD)
        SAY ("bus-master", \_SB.PCI0.XHC.BUSM)
        SAY ("mmio", HVEN)
        SAY ("buffer", CHRN ())

        Acquire (\_GL, 0xFFFF)
        SAY ("lock-held", OWND ())
        Release (\_GL)
        SAY ("lock-dropped", OWND ())

        Local0 = Timer
        Sleep (30)
        Stall (100)
        SAY ("waited", (Timer - Local0 >= 301000) & 1)
    }

    Method (_WAK, 1)
    {
        SAY ("_WAK", Arg0)
        SAY ("ec", \_SB.PCI0.EC.SLPS)
        SAY ("ec-events", \_SB.PCI0.EC.EVTS)
        SAY ("cmos", SPAR)
        Notify (\_SB.PCI0.EC, 2)
        Return (Package () { 0, 0 })
    }
}
