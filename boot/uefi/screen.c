/* Finds a framebuffer, in the mode that firmware has already set. */
#include "boot/uefi/loader.h"

static uint32_t pixel_bytes(const EFI_PIXEL_BITMASK *masks)
{
    uint32_t bits = masks->RedMask | masks->GreenMask | masks->BlueMask | masks->ReservedMask;

    return bits ? (32 - __builtin_clz(bits) + 7) / 8 : 0;
}

static void describe(const EFI_GRAPHICS_OUTPUT_PROTOCOL_MODE *mode, struct framebuffer *framebuffer)
{
    static const EFI_PIXEL_BITMASK fixed[] = {
        [PixelRedGreenBlueReserved8BitPerColor] = {0xff, 0xff00, 0xff0000, 0xff000000},
        [PixelBlueGreenRedReserved8BitPerColor] = {0xff0000, 0xff00, 0xff, 0xff000000},
    };
    const EFI_GRAPHICS_OUTPUT_MODE_INFORMATION *info = mode->Info;
    const EFI_PIXEL_BITMASK *masks =
        info->PixelFormat == PixelBitMask ? &info->PixelInformation : &fixed[info->PixelFormat];

    *framebuffer = (struct framebuffer){
        .address = mode->FrameBufferBase,
        .width = info->HorizontalResolution,
        .height = info->VerticalResolution,
        .pitch = info->PixelsPerScanLine * pixel_bytes(masks),
        .bytes_per_pixel = pixel_bytes(masks),
        .white = masks->RedMask | masks->GreenMask | masks->BlueMask,
        .red = masks->RedMask,
        .green = masks->GreenMask,
    };
}

void find_framebuffer(struct framebuffer *framebuffer)
{
    EFI_HANDLE *handles;
    UINTN count;

    if (EFI_ERROR(LibLocateHandle(ByProtocol, &GraphicsOutputProtocol, NULL, &count, &handles)))
        return;
    for (UINTN i = 0; i < count && !framebuffer->address; i++) {
        EFI_GRAPHICS_OUTPUT_PROTOCOL *output;

        if (!EFI_ERROR(BS->HandleProtocol(handles[i], &GraphicsOutputProtocol, (void **)&output)) &&
            output->Mode && output->Mode->Info && output->Mode->Info->PixelFormat < PixelBltOnly)
            describe(output->Mode, framebuffer);
    }
    FreePool(handles);
}
