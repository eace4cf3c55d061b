//! Where objects live: pages of equal cells, and separate blocks for large objects.
//!
//! Marks are in the objects, so nothing finds a page from an address. That keeps a small isolate small: its first
//! objects have blocks of their own, and each class then starts with a page of a few cells and doubles from there.

use super::{Gc, Header, Heap, Kind, List, STEP_WORK, allocate_raw, layout, poison};
use std::ptr::{NonNull, null_mut};

pub const CELL_ALIGN: usize = 16;
/// Fits a table with the most values that a constructor puts in place.
pub const MAX_CELL: usize = 576;
/// Class `n` holds cells of `n * CELL_ALIGN` bytes.
pub const CLASSES: usize = MAX_CELL / CELL_ALIGN + 1;
const OBJECTS_BEFORE_PAGES: usize = 64;
const FIRST_PAGE_BYTES: usize = 256;
const FULL_PAGE_BYTES: usize = 16 << 10;
const _: () = assert!(FULL_PAGE_BYTES <= u16::MAX as usize, "`list_bytes` is too narrow");

#[repr(C)]
pub struct FreeCell {
    header: Header,
    /// The size of this cell and of those after it in its list.
    list_bytes: u16,
    next: *mut FreeCell,
}

impl FreeCell {
    /// # Safety
    /// `cell` is one of `size` bytes that nothing uses.
    #[inline(always)]
    unsafe fn write(cell: *mut FreeCell, size: usize, list_bytes: usize, next: *mut FreeCell) {
        // SAFETY: the caller's duty.
        unsafe { cell.write(FreeCell { header: Header::new(Kind::Free), list_bytes: list_bytes as u16, next }) };
        poison::forbid(cell.wrapping_add(1).cast(), size - size_of::<FreeCell>());
    }
}

/// The cells follow.
#[repr(C)]
pub struct Page {
    next: *mut Page,
    free: *mut FreeCell,
    bytes: usize,
    /// How much of this page the heap's total includes. All of it, once its free cells are being handed out.
    counted: usize,
}

#[derive(Clone, Copy)]
struct PageList(*mut Page);

impl PageList {
    fn push(&mut self, page: &mut Page) {
        page.next = self.0;
        self.0 = page;
    }

    fn pop<'p>(&mut self) -> Option<&'p mut Page> {
        // SAFETY: a page is in one list at a time, and this takes it out.
        let page = unsafe { self.0.as_mut()? };
        self.0 = page.next;
        Some(page)
    }
}

pub struct Class {
    /// Last cycle's `used` and `spare`.
    unswept: [PageList; 2],
    /// Swept, with free cells.
    spare: PageList,
    used: PageList,
    doublings: u8,
}

impl Class {
    const NONE: PageList = PageList(null_mut());
    const EMPTY: Class = Class { unswept: [Self::NONE; 2], spare: Self::NONE, used: Self::NONE, doublings: 0 };

    fn pop_unswept<'p>(&mut self) -> Option<&'p mut Page> {
        self.unswept[0].pop().or_else(|| self.unswept[1].pop())
    }
}

pub struct Classes([Class; CLASSES]);

impl Default for Classes {
    fn default() -> Classes {
        Classes([Class::EMPTY; CLASSES])
    }
}

#[derive(Default)]
pub struct LargeObjects {
    unswept: List<(Gc<Header>, usize)>,
    swept: List<(Gc<Header>, usize)>,
}

/// Full pages that one allocation sweeps in vain before it takes a new page, so that its pause is bounded.
const SWEEP_PATIENCE: usize = STEP_WORK / FULL_PAGE_BYTES;

impl Heap {
    #[inline(always)]
    pub fn allocate_cell(&mut self, bytes: usize) -> NonNull<u8> {
        if bytes > MAX_CELL {
            return self.allocate_large(bytes);
        }
        let class = bytes.div_ceil(CELL_ALIGN);
        let cell = NonNull::new(self.free[class]).unwrap_or_else(|| self.refill(class));
        // SAFETY: a free list holds only free cells.
        self.free[class] = unsafe { cell.as_ref().next };
        cell.cast()
    }

    #[inline(never)]
    fn allocate_large(&mut self, bytes: usize) -> NonNull<u8> {
        let block = allocate_raw(bytes);
        self.note_large(block, bytes);
        block
    }

    fn note_large(&mut self, block: NonNull<u8>, bytes: usize) {
        self.pacing.make_room_for_block(bytes);
        self.note_allocated(bytes);
        self.large.swept.push((Gc(block.cast()), bytes));
    }

    /// Makes a block into a large object, whose trailing data is there already.
    ///
    /// # Safety
    /// The caller gives up the block, which was allocated with `layout(bytes)` and has room for a `T`.
    pub unsafe fn adopt_block<T>(&mut self, block: NonNull<u8>, bytes: usize, object: T) -> Gc<T> {
        self.note_large(block, bytes);
        // SAFETY: the caller's duty.
        unsafe { block.cast().write(object) };
        Gc(block.cast())
    }

    /// Gives the first of a list of free cells.
    #[cold]
    #[inline(never)]
    pub fn refill(&mut self, class: usize) -> NonNull<FreeCell> {
        if self.classes.if_made().is_none() && self.large.swept.len() < OBJECTS_BEFORE_PAGES {
            return self.lone_cell(class * CELL_ALIGN);
        }
        let page = self.page_with_room(class);
        if poison::IS_ON {
            return self.take_one_cell(page, class);
        }
        let handed_out = page.bytes - std::mem::replace(&mut page.counted, page.bytes);
        let first = std::mem::replace(&mut page.free, null_mut());
        self.classes.0[class].used.push(page);
        self.note_allocated(handed_out);
        NonNull::new(first).expect("the page has room")
    }

    fn lone_cell(&mut self, size: usize) -> NonNull<FreeCell> {
        let cell = self.allocate_large(size).cast();
        // SAFETY: it has just been allocated.
        unsafe { FreeCell::write(cell.as_ptr(), size, size, null_mut()) };
        poison::allow(cell.as_ptr().cast(), size);
        cell
    }

    /// Compiled code cannot lift the poison from a cell, so under the sanitizer every list has just one.
    fn take_one_cell(&mut self, page: &mut Page, class: usize) -> NonNull<FreeCell> {
        let (size, cell) = (class * CELL_ALIGN, NonNull::new(page.free).expect("the page has room"));
        // SAFETY: it is a free cell of this class.
        unsafe {
            page.free = cell.as_ref().next;
            FreeCell::write(cell.as_ptr(), size, size, null_mut());
        }
        poison::allow(cell.as_ptr().cast(), size);
        page.counted += size;
        let lists = &mut self.classes.0[class];
        if page.free.is_null() {
            lists.used.push(page)
        } else {
            lists.spare.push(page)
        }
        self.note_allocated(size);
        cell
    }

    fn page_with_room<'p>(&mut self, class: usize) -> &'p mut Page {
        if let Some(page) = self.classes.0[class].spare.pop() {
            return page;
        }
        for _ in 0..SWEEP_PATIENCE {
            let Some(page) = self.classes.0[class].pop_unswept() else { break };
            self.observed(|heap| heap.sweep_page(page, class));
            if !page.free.is_null() {
                return page;
            }
            self.classes.0[class].used.push(page);
        }
        self.new_page(class)
    }

    fn new_page<'p>(&mut self, class: usize) -> &'p mut Page {
        let size = class * CELL_ALIGN;
        let doublings = &mut self.classes.0[class].doublings;
        let target = FIRST_PAGE_BYTES << *doublings;
        *doublings += u8::from(target < FULL_PAGE_BYTES);
        let bytes = ((target - size_of::<Page>()) / size).max(1) * size;
        let page = allocate_raw(size_of::<Page>() + bytes).cast::<Page>().as_ptr();
        let mut free = null_mut();
        // SAFETY: every write is inside the block that was just allocated.
        unsafe {
            for offset in (0..bytes).step_by(size).rev() {
                let cell = page.add(1).byte_add(offset).cast::<FreeCell>();
                FreeCell::write(cell, size, bytes - offset, free);
                free = cell;
            }
            page.write(Page { next: null_mut(), free, bytes, counted: 0 });
            &mut *page
        }
    }

    /// Frees the page's unmarked objects and links its free cells, in ascending order.
    fn sweep_page(&mut self, page: &mut Page, class: usize) {
        let (size, marked) = (class * CELL_ALIGN, self.marked);
        let first = page as *mut Page as usize + size_of::<Page>();
        let (mut address, mut free, mut live) = (first + page.bytes, null_mut(), 0);
        while address > first {
            address -= size;
            // SAFETY: every cell of a page starts with a header.
            let object = unsafe { Gc::<Header>::from_address(address) };
            if object.mark.get() == marked {
                live += size;
                continue;
            }
            let (cell, list_bytes) = (address as *mut FreeCell, first + page.bytes - address - live);
            // SAFETY: marking ended without reaching it, and by H3 it is older than that.
            unsafe {
                self.release(object);
                FreeCell::write(cell, size, list_bytes, free);
            }
            free = cell;
        }
        page.free = free;
        self.note_freed(std::mem::replace(&mut page.counted, live) - live);
    }

    pub(super) fn start_sweep(&mut self) {
        std::mem::swap(&mut self.large.unswept, &mut self.large.swept);
        if self.classes.if_made().is_none() {
            self.first_unswept = CLASSES;
            return;
        }
        self.free.fill(null_mut());
        self.first_unswept = 0;
        for class in &mut self.classes.0 {
            class.unswept = [class.used, class.spare];
            (class.used, class.spare) = (Class::NONE, Class::NONE);
        }
    }

    /// Sweeps one page or large object, and tells how many bytes it looked at. `None` when none is left.
    pub(super) fn sweep_next(&mut self) -> Option<usize> {
        if self.release_discarded(STEP_WORK) {
            return Some(STEP_WORK);
        }
        if let Some((object, bytes)) = self.large.unswept.pop() {
            if self.is_marked(object) {
                self.large.swept.push((object, bytes));
            } else {
                self.note_freed(bytes);
                // SAFETY: it is unreachable, and `allocate_large` made it with this size.
                unsafe {
                    self.release(object);
                    std::alloc::dealloc(object.0.as_ptr().cast(), layout(bytes));
                }
            }
            return Some(MAX_CELL);
        }
        let mut classes = self.first_unswept..CLASSES;
        let (class, page) = classes.find_map(|class| Some((class, self.classes.0[class].pop_unswept()?)))?;
        self.first_unswept = class;
        self.sweep_page(page, class);
        let bytes = page.bytes;
        if page.counted == 0 {
            poison::allow((&raw const *page).cast(), size_of::<Page>() + bytes);
            // SAFETY: it holds no object and is in no list.
            unsafe { std::alloc::dealloc((page as *mut Page).cast(), layout(size_of::<Page>() + bytes)) };
        } else if page.free.is_null() {
            self.classes.0[class].used.push(page);
        } else {
            self.classes.0[class].spare.push(page);
        }
        Some(bytes)
    }

    /// Only while marking, when no page is unswept.
    pub(super) fn marked_objects(&self) -> Vec<Gc<Header>> {
        let mut objects: Vec<Gc<Header>> = self.large.swept.iter().map(|(object, _)| *object).collect();
        for (class, lists) in self.classes.0.iter().enumerate() {
            for mut list in [lists.used, lists.spare] {
                while let Some(page) = list.pop() {
                    let first = page as *mut Page as usize + size_of::<Page>();
                    let cells = (first..first + page.bytes).step_by(class * CELL_ALIGN);
                    // SAFETY: every cell of a page starts with a header.
                    objects.extend(cells.map(|address| unsafe { Gc::from_address(address) }));
                }
            }
        }
        objects.retain(|object| self.is_marked(*object));
        objects
    }

    /// Bytes that are counted as allocated but still wait in a free list.
    pub(super) fn unused_bytes(&self) -> usize {
        // SAFETY: a free list holds only free cells.
        self.free.iter().filter_map(|first| unsafe { first.as_ref() }).map(|cell| usize::from(cell.list_bytes)).sum()
    }
}
